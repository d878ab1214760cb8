"""What owners and organisers can do. Each action is one function, which gives its command and form.

May import client and all below it; never the command line or the site, which both import this.
"""
