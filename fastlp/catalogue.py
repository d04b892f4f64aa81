"""Methods by name, for the calls that users make.

A method gets its name when its class is defined. This module defines them all, so every name is known to whoever
imports it. The layers below use ``fastlp.method`` directly.
"""

import fastlp.models  # noqa: F401
from fastlp.method import (
    Fitted,
    Method,
    MethodLike,
    as_method,
    fitted_to,
    is_one_method,
    known_methods,
    method_list,
    named_methods,
    spelt,
)

__all__ = [
    "Fitted",
    "Method",
    "MethodLike",
    "as_method",
    "fitted_to",
    "is_one_method",
    "known_methods",
    "method_list",
    "named_methods",
    "spelt",
]
