"""Starter knowledge of the attributes that most shops have, and the training examples that are made from it."""
