"""Compare English statements: does one repeat another, or give it a new value?"""
