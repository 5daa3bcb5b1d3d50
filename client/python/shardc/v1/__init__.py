"""The messages of the API. Each NAME_pb2 is generated from proto/shardc/v1/NAME.proto."""
