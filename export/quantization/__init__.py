"""int8 and fp16 graphs, and the choice among them."""
