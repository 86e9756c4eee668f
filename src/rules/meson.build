rules_sources = files(
  'spw-level-rule.c',
  'spw-notice-rule.c',
  'spw-policy.c',
  'spw-rules.c',
  'spw-spill-rule.c',
  'spw-trend-rule.c',
)
