version: v2
lint:
  use: [STANDARD, COMMENTS]
  # The service is shardc.v1.ShardingCompiler.
  except: [SERVICE_SUFFIX]
  # Their names are fixed by their specifications.
  ignore: [google, grpc]
breaking:
  use: [FILE]
