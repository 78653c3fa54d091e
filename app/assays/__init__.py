"""How each assay is drawn and worded. Pages and exports ask `registry`, and know no assay."""
