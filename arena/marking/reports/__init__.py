"""What comes out: marks, the sheets for the teacher, and a page for each student."""
