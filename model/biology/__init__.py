"""What the proteins of a result have in common. `questions.py` asks each question in turn."""
