"""Questions put to several results: which proteins does each compound bind?"""
