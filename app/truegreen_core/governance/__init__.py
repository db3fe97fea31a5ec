"""Which definitions judge a change, and who may alter or set aside their judgement."""
