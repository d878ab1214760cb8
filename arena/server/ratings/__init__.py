"""Work on ratings that goes on beside play."""
