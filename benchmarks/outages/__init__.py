"""Whether logsim blames the right service when real programs are broken in turn.

Recording needs Linux with Go, a C compiler, Node.js, npm, nginx, Redis, PostgreSQL's server programs, nss_wrapper and
requirements.txt. It takes 15 minutes. Each program listens on a loopback address of its own, in 127.77.0.0/23.

After ten calm minutes, six services are each broken in five ways, for two minutes with three calm ones between. The 30
faults are split like a chessboard into `seen` and `unseen`. Where two services disagree on a port or a password, either
counts as the cause, since logs cannot say which is wrong.

The recorded clock runs six times as fast as the real one. Durations that a line states are left alone, so the gaps
between a request's lines are six times as long as they imply.
"""
