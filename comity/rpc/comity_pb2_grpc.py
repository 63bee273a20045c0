"""The stub with which a Python program calls the service of comity.proto.

It is written by hand: nine tenths of protoc's version is for servers, which ours does not need.
"""

from typing import Any

import grpc
from google.protobuf.message import Message

from comity.rpc import comity_pb2 as pb


class ComityStub:
    """The service's methods. On a channel of `grpc.aio` they are awaited."""

    def __init__(self, channel: grpc.Channel | grpc.aio.Channel) -> None:
        def method(name: str, request: type[Message], response: type[Message]) -> Any:
            path = f"/comity.v1.Comity/{name}"
            return channel.unary_unary(path, request.SerializeToString, response.FromString)

        self.Analyze = method("Analyze", pb.AnalyzeRequest, pb.AnalyzeResponse)
        self.Tone = method("Tone", pb.TextsRequest, pb.AnalyzeResponse)
        self.Incivility = method("Incivility", pb.TextsRequest, pb.AnalyzeResponse)
        self.Toxicity = method("Toxicity", pb.TextsRequest, pb.AnalyzeResponse)
        self.Bots = method("Bots", pb.BotsRequest, pb.BotsResponse)
        self.Threads = method("Threads", pb.ThreadsRequest, pb.ThreadsResponse)
        self.Models = method("Models", pb.ModelsRequest, pb.ModelsResponse)
