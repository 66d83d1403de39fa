"""Task modules to read, run and copy."""
