from ._programs import caption

caption()
