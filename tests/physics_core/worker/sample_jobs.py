"""Jobs for the worker's tests. The worker imports this file by name."""

import os
import time


def echo(value, progress):
    print("a stray print must not garble the reply")
    return value


def process_id(progress):
    return os.getpid()


def package_of(value, progress):
    return type(value).__module__


def count_for_ever(progress):
    while True:
        progress("Counting", 0.5)
        time.sleep(0.005)


def hang(progress):
    """Like the compiler, it reports nothing for a long time."""
    progress("Compiling", 0.25)
    time.sleep(600)


def fail(error, progress):
    raise error
