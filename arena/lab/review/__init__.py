"""Which moves cost a seat points, judged by playouts from what that seat could know."""
