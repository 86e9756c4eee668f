# In a folder of its own, since it has the same name as the system's unit.
configure_file(
  input: 'user.service.in',
  output: 'spillway.service',
  configuration: ids,
  install_dir: 'lib' / 'systemd' / 'user',
)
