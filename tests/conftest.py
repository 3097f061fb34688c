"""Settings that every program started by a test inherits."""

import os
import signal

# Only a sanitized build reads this. ASan's fake stacks would hide pointers from the collector,
# its leak checker cannot see into the collector's heap, and an allocation that is too big must
# fail as it does elsewhere, so that we can report it.
os.environ.setdefault(
    "ASAN_OPTIONS", "detect_stack_use_after_return=0:detect_leaks=0:allocator_may_return_null=1"
)

# A shell starts a background job with SIGINT ignored, which nestbox would inherit and respect.
signal.signal(signal.SIGINT, signal.default_int_handler)
# And nohup does the same to SIGHUP.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
