"""Tactics find instances, citations and steps, and ask the kernel for theorems. A fault here can only lose a proof."""
