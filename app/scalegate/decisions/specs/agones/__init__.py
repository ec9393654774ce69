"""Agones's scaling policies, which FleetAutoscaler and FleetPolicy share.

A model takes any value of the right type, so that admission can report every mistake at once. Its `faults`
are the few mistakes that keep it from running. Admission refuses all of those and more, but only `faults`
stop a stored policy, so a new admission rule never changes the size of a Fleet.
"""
