"""Fitting what `fill` needs beside the span reader. Every part is judged on rows that it was not fitted on."""
