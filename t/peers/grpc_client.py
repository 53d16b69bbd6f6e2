"""Usage: grpc_client.py ADDRESS KIND

Makes one call to grpc_server.py. Sends lines of input as messages, and prints
each message that comes back, then the status.
"""

import os
import sys

import grpc

address, kind = sys.argv[1:]

channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
call = getattr(channel, kind)(f"/test.Relay/{kind}")
messages = (line.rstrip().encode() for line in sys.stdin)

try:
    answer = call(
        messages if kind.startswith("stream") else next(messages), timeout=60
    )
    for message in answer if kind.endswith("stream") else [answer]:
        print(message.decode(), flush=True)
    print("status OK", flush=True)
except grpc.RpcError as error:
    print(f"status {error.code().name}: {error.details()}", flush=True)

# One of gRPC's threads may still be waiting for input.
os._exit(0)
