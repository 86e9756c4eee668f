/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/spw-test.h"
#include "util/spw-format.h"
#include "util/spw-size.h"
#include "util/spw-text.h"

#define UNIT SPW_UNIT_SPACE

static void
test_sizes_as_people_type_them (void)
{
  const char *const spellings[] = { "2.5G",     " 2,5 GiB ", "2560mb", "2.5gb", "2560 MiB",
                                    "2621440K", "2.500G",    "25%",    "25 %" };

  for (guint i = 0; i < G_N_ELEMENTS (spellings); i++)
    {
      SpwSize size;

      g_assert_true (spw_size_parse (spellings[i], &size, NULL));
      g_assert_cmpint (spw_size_resolve (&size, GIB (10)), ==, GIB (2.5));
    }
}

static void
test_doubtful_sizes_are_refused (void)
{
  const char *const cases[][2] = {
    { "8", "no unit" },
    { "1,500M", "thousands or decimals" },
    { "", "not a size" },
    { "-1G", "not a size" },
    { "1e3G", "not a size" },
    { "2 GiBs", "not a size" },
    { "101%", "more than 100" },
    { "99999999T", "too large" },
    { "\xff", "not a size" },
    { "16.384 MB", "thousands or decimals" },
    { "1.500M", "thousands or decimals" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      SpwSize size;

      g_assert_false (spw_size_parse (cases[i][0], &size, &error));
      g_assert_nonnull (strstr (error->message, cases[i][1]));
    }
}

static void
test_figures (void)
{
  assert_text (spw_format_size (SPW_UNKNOWN), SPW_DASH);
  assert_text (spw_format_size (0), "0" UNIT "MiB");
  assert_text (spw_format_size (12 * SPW_KIB), "12" UNIT "KiB");
  assert_text (spw_format_size (MIB (999.4)), "999" UNIT "MiB");
  assert_text (spw_format_size (MIB (999.6)), "1.0" UNIT "GiB");
  assert_text (spw_format_size_of (GIB (15.1), GIB (16)), "15.1 of 16.0" UNIT "GiB");
  assert_text (spw_format_size_of (MIB (59), GIB (16)), "59" UNIT "MiB of 16.0" UNIT "GiB");
  assert_text (spw_format_estimate (spw_format_percent (44.4), TRUE), "~44" UNIT "%");
  assert_text (spw_format_estimate (spw_format_percent (NAN), TRUE), SPW_DASH);
  assert_text (spw_format_duration (59), "59 s");
  assert_text (spw_format_duration (8040), "2 h 14 min");
  assert_text (spw_format_duration (90000), "1 d 1 h");
}

static void
test_hostile_text_is_made_harmless (void)
{
  assert_text (spw_text_clean ("a\033[2Jb\nc\302\233d\377", 100), "a\ufffd[2Jb c\ufffdd\ufffd");
  assert_text (spw_text_clean ("äää", 5), "ää");
}

static void
test_secrets_are_masked (void)
{
  const char *const cases[][2] = {
    { "srv|--api-key|s3 cret|--port|80", "srv --api-key *** --port 80" },
    { "srv|--api-key|one|two|-v|x", "srv --api-key *** *** -v x" },
    { "srv|--api-keys|a,b|--accessKey|c|--secretKey=d",
      "srv --api-keys *** --accessKey *** --secretKey=***" },
    { "py|{'api_key' : 's3'}|token = 's3'", "py {'api_key' : ***} token = ***" },
    { "curl|-u|me:s3|https://me:s/3@host/|http://host:80/a@b",
      "curl -u me:*** https://***@host/ http://host:80/a@b" },
    { "srv|--hf-token=s3 cret", "srv --hf-token=***" },
    { "env|DB_PASSWORD=s3cret|srv", "env DB_PASSWORD=*** srv" },
    { "srv --token s3cret --x", "srv --token *** --x" },
    { "sh|-c|srv --password 's3 cret' -v", "sh -c srv --password *** -v" },
    { "get|https://me:s3@cret@host/x?token=s3cret&y=1", "get https://***@host/x?token=***&y=1" },
    { "curl|-H|Authorization: Bearer s3cret", "curl -H Authorization: Bearer ***" },
    { "srv|--max-tokens|5|--tokenizer|t|--api-key-file|f|--monkey|m",
      "srv --max-tokens 5 --tokenizer t --api-key-file f --monkey m" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (GStrv) arguments = g_strsplit (cases[i][0], "|", -1);

      assert_text (spw_text_from_arguments ((const char *const *) arguments), cases[i][1]);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/text/sizes-as-people-type-them", test_sizes_as_people_type_them);
  g_test_add_func ("/text/doubtful-sizes-are-refused", test_doubtful_sizes_are_refused);
  g_test_add_func ("/text/figures", test_figures);
  g_test_add_func ("/text/hostile-text-is-made-harmless", test_hostile_text_is_made_harmless);
  g_test_add_func ("/text/secrets-are-masked", test_secrets_are_masked);

  return g_test_run ();
}
