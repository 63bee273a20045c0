"""Telling bots from humans by their GitHub activity: BIMBAS (Chidambaram, Decan and Mens)."""
