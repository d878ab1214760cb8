"""The organiser's pages: making and steering tournaments, the roster, and moderation.
Every change is a call to the referee with the admin token that the visitor signed in with."""
