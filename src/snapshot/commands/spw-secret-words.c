/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "snapshot/commands/spw-secret-words.h"

/* Only so much of a word's end or start meets a pattern, which bounds the matcher's work. */
#define MAX_MATCHED 64

#define SHORTEST_RANDOM 20
#define SHORTEST_RANDOM_RUN 12
#define SURELY_NO_WORD 32

/* A short word counts only where it is not the end of a longer one, as "pass" is of "bypass". */
#define ALONE "(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
#define NUMBERED "[-_.]?\\d*$"

enum
{
  PATTERN_SECRET,
  PATTERN_HARMLESS,
  PATTERN_VARIABLE,
  PATTERN_HEADER,
  PATTERN_HASH,
  PATTERN_ISSUER,
  PATTERN_FILE,
  N_PATTERNS
};

static const char *const sources[N_PATTERNS] = {
  /* --api-key and HF_TOKEN_2 end like a secret's name, --max-tokens and --key-file do not. */
  [PATTERN_SECRET] =
      "(?i)(?:(?:api|secret|access|private)[-_]?keys|key|token|pass(?:word|wd|phrase|code)|secrets?|"
      "credentials?|bearer|signature|streamid|session_?id|" ALONE
      "(?:pass|pwd?|auth|sig|jwt|pat|psk|hmac|creds|hft|pin|t?otp))(?:[-_]?(?:value|base))?" NUMBERED,
  [PATTERN_HARMLESS] = "(?i)" ALONE "(?:(?:mon|don|tur|hoc|joc|whis|hot|color|chroma)key|"
                       "(?:sort|text|label|public|[be]os|pad|unk|max|per)[-_]?(?:key|token))$",
  /* Variables are often qualified at the end, as in API_KEY_PROD. */
  [PATTERN_VARIABLE] = "(?:^|_)(?:TOKEN|SECRET|PASSWORD|API_?KEY)_(?![A-Z_]*"
                       "(?:FILE|PATH|DIR|URL|NAME|LIMIT|COUNT|LENGTH|SIZE|BUDGET)$)[A-Z0-9_]+$",
  [PATTERN_HEADER] = "(?i)(?:authorization|cookies?)$",
  [PATTERN_HASH] =
      "(?i)" ALONE "(?:id|[gu]uid|rev|revision|ref|commit|hash|sha\\d*|md5|checksum|digest|seed|"
      "name|alias|model|exp|run|ckpt|checkpoint)$",
  [PATTERN_ISSUER] = "^(?:(?:hf|gh[pousr]|github_pat|gsk|r8|npm|[sr]k_(?:live|test)|whsec)_|"
                     "(?:sk|xai|glpat|xox[a-z]|nvapi|pplx|pypi|tskey)-|A[KS]IA|AIza|ya29\\.|eyJ)",
  [PATTERN_FILE] = "\\.[a-z][a-z0-9]{0,10}$",
};

static GRegex *
get_pattern (guint which)
{
  static GRegex *patterns[N_PATTERNS];

  if (g_once_init_enter (&patterns[which]))
    g_once_init_leave (&patterns[which], g_regex_new (sources[which], G_REGEX_RAW, 0, NULL));

  return patterns[which];
}

static gboolean
ends_like (guint pattern, const char *word, gsize length)
{
  gsize n_matched = MIN (length, MAX_MATCHED);

  return g_regex_match_full (get_pattern (pattern), word + length - n_matched, (gssize) n_matched,
                             0, 0, NULL, NULL);
}

/* For the name of an option, a variable, a header, a member or a query's parameter. */
SpwNameKind
spw_word_judge_name (const char *word, gsize length)
{
  if (length < 2)
    return SPW_NAME_PLAIN;
  /* Java's properties, as in -Dpass=… */
  if (length > 2 && g_str_has_prefix (word, "-D") &&
      ends_like (PATTERN_SECRET, word + 2, length - 2) &&
      !ends_like (PATTERN_HARMLESS, word + 2, length - 2))
    return SPW_NAME_SECRET;
  if (ends_like (PATTERN_HEADER, word, length))
    return SPW_NAME_HEADER;
  if ((ends_like (PATTERN_SECRET, word, length) && !ends_like (PATTERN_HARMLESS, word, length)) ||
      ends_like (PATTERN_VARIABLE, word, length))
    return SPW_NAME_SECRET;

  return ends_like (PATTERN_HASH, word, length) ? SPW_NAME_HASH : SPW_NAME_PLAIN;
}

typedef struct
{
  gsize longest_run; /* of letters, digits and the signs of base64 */
  gsize n_changes;   /* between small letters, capitals and digits, other than in "Word" */
  gboolean is_lower; /* it has neither capitals nor digits */
} Texture;

static Texture
measure (const char *word, gsize length)
{
  Texture texture = { .is_lower = TRUE };
  gsize run = 0;

  for (gsize i = 0; i < length; i++)
    {
      run = g_ascii_isalnum (word[i]) || word[i] == '+' || word[i] == '/' ? run + 1 : 0;
      texture.longest_run = MAX (texture.longest_run, run);
      texture.is_lower &= run == 0 || g_ascii_islower (word[i]);
      if (run > 1)
        texture.n_changes += g_ascii_isdigit (word[i - 1]) != g_ascii_isdigit (word[i]) ||
                             (g_ascii_islower (word[i - 1]) && g_ascii_isupper (word[i]));
    }

  return texture;
}

/* Whether it begins as some service's keys do, and goes on unlike hf_transfer or sk-learn. */
gboolean
spw_word_is_issued_key (const char *word, gsize length, gboolean is_in_path)
{
  Texture texture = measure (word, length);

  if (g_str_has_prefix (word, "sk-proj-") || g_str_has_prefix (word, "sk-ant-"))
    return TRUE;
  if (texture.longest_run < (is_in_path || texture.is_lower ? 16 : 8) ||
      !g_regex_match_full (get_pattern (PATTERN_ISSUER), word, (gssize) MIN (length, MAX_MATCHED),
                           0, 0, NULL, NULL))
    return FALSE;

  return g_str_has_prefix (word, "eyJ") || !ends_like (PATTERN_FILE, word, length);
}

/* Random text changes its kind of character at almost every other step, and a name such as
 * Qwen2ForCausalLM far more rarely. A UUID and a file's name do not count. */
gboolean
spw_word_is_random (const char *word, gsize length)
{
  Texture texture = measure (word, length);
  gboolean is_uuid_like = texture.longest_run == SHORTEST_RANDOM_RUN && length >= 36 &&
                          word[length - 13] == '-' && word[length - 18] == '-';

  if (length < SHORTEST_RANDOM || texture.longest_run < SHORTEST_RANDOM_RUN || is_uuid_like)
    return FALSE;

  return texture.n_changes * (length >= SURELY_NO_WORD ? 5 : 4) > length &&
         !ends_like (PATTERN_FILE, word, length);
}
