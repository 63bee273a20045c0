"""The gRPC edge. `comity_pb2` and `comity_pb2_grpc` are generated from comity.proto."""
