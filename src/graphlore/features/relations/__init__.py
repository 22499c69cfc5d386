"""Names and relations from ordinary prose, and from the `facts` of `remember`."""
