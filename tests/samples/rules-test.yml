rule_files:
  - ../../data/prometheus/spillway.rules.yml

tests:
  - interval: 1m
    input_series:
      - series: spillway_gpu_spilling{gpu="a", instance="desk"}
        values: 0 1 0 1 1 0
      - series: spillway_gpu_level{gpu="a", instance="desk", level="critical"}
        values: 1x12
      - series: spillway_gpu_level{gpu="b", instance="desk", level="low"}
        values: 1x12
      - series: spillway_gpu_state{gpu="a", instance="desk", state="stalled"}
        values: 0 1 1
      - series: spillway_gpu_state{gpu="b", instance="desk", state="asleep"}
        values: 1 1 1
      - series: spillway_sample_timestamp_seconds{instance="desk"}
        values: 0 60 120x10
    alert_rule_test:
      - {eval_time: 1m, alertname: GpuMemorySpilling, exp_alerts: []}
      - eval_time: 4m
        alertname: GpuMemorySpilling
        exp_alerts:
          - exp_labels: {severity: critical, gpu: a, instance: desk}
            exp_annotations: {summary: GPU a of desk is spilling into RAM}
      - {eval_time: 9m, alertname: GpuMemoryCritical, exp_alerts: []}
      - eval_time: 10m
        alertname: GpuMemoryCritical
        exp_alerts:
          - exp_labels: {severity: warning, gpu: a, instance: desk, level: critical}
            exp_annotations: {summary: GPU a of desk has hardly any free memory}
      - eval_time: 2m
        alertname: GpuNotAnswering
        exp_alerts:
          - exp_labels: {severity: critical, gpu: a, instance: desk, state: stalled}
            exp_annotations: {summary: GPU a of desk is stalled}
      - {eval_time: 7m, alertname: SpillwayMetricsStale, exp_alerts: []}
      - eval_time: 8m
        alertname: SpillwayMetricsStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: desk}
            exp_annotations: {summary: Spillway's metrics of desk are over 5 minutes old}
