"""Measurements on a real GPU. Nothing else depends on one."""
