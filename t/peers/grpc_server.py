"""Usage: grpc_server.py ADDRESS BACKEND

Serves gRPC's four kinds of call. A message is a path to ask the test's backend
for, and each line of the backend's answer is a message back.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import grpc

address, backend = sys.argv[1:]


def unary_stream(path, context):
    connection = HTTPConnection(backend)
    connection.request("GET", path.decode())
    for line in connection.getresponse():
        yield line.rstrip()


def stream_stream(paths, context):
    for path in paths:
        yield from unary_stream(path, context)


def unary_unary(path, context):
    return b" ".join(unary_stream(path, context))


def stream_unary(paths, context):
    return b" ".join(stream_stream(paths, context))


methods = {
    call.__name__: getattr(grpc, f"{call.__name__}_rpc_method_handler")(call)
    for call in (unary_unary, unary_stream, stream_unary, stream_stream)
}

server = grpc.server(
    ThreadPoolExecutor(8),
    [grpc.method_handlers_generic_handler("test.Relay", methods)],
)
server.add_insecure_port(address)
server.start()
server.wait_for_termination()
