groups:
  - name: spillway
    rules:
      - alert: GpuMemorySpilling
        expr: spillway_gpu_spilling == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} is spilling into RAM

      # Games and model servers fill VRAM on purpose, so this is no reason to wake anybody.
      - alert: GpuMemoryCritical
        expr: spillway_gpu_level{level="critical"} == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} has hardly any free memory

      - alert: GpuNotAnswering
        expr: spillway_gpu_state{state=~"stalled|lost"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} is {{ $labels.state }}

      # node_exporter goes on serving the last file, however old.
      - alert: SpillwayMetricsStale
        expr: time() - spillway_sample_timestamp_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: Spillway's metrics of {{ $labels.instance }} are over 5 minutes old
