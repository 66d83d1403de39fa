"""What tests share: servers, processes and stand-ins."""
