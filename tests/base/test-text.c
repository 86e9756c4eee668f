/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/spw-format.h"
#include "base/spw-text.h"
#include "rules/spw-size.h"
#include "snapshot/commands/spw-secrets.h"
#include "support/spw-test.h"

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

#define RANDOM "q7Zp2LxV9mKd4RtB8wYc3NfH6sJg1AeU"
#define HEX "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"

static char *
mask (const char *words)
{
  g_auto (GStrv) arguments = g_strsplit (words, "|", -1);

  return spw_text_from_arguments ((const char *const *) arguments);
}

static void
test_secrets_are_known_by_their_place (void)
{
  const char *const cases[][2] = {
    { "srv|-hft|s3|--bearer|s3|-k|s3|--hordekey|s3",
      "srv -hft *** --bearer *** -k *** --hordekey ***" },
    { "env|HF_TOKEN_2=s3|API_KEY_PROD=s3|dbPass=s3",
      "env HF_TOKEN_2=*** API_KEY_PROD=*** dbPass=***" },
    { "a|{\"Authorization\": \"Bearer s3\", \"n\": 1}", "a {\"Authorization\": ***, \"n\": 1}" },
    { "a|{\"api_keys\":[\"s3\",\"s4\"],\"secret\":\"s\\\"3\"}",
      "a {\"api_keys\":***,\"secret\":***}" },
    { "a|{\\\"token\\\": \\\"s 3\\\"}", "a {\\\"token\\\": ***}" },
    { "a|--user=me:s3|-ume:s3|me:s3@tcp(h:3306)/db",
      "a --user=me:*** -ume:*** me:***@tcp(h:3306)/db" },
    { "game|+password|s3|x +rcon_password s3", "game +password *** x +rcon_password ***" },
    { "a|[\"--api-key\",\"s3\",\"-v\"]", "a [\"--api-key\",***,\"-v\"]" },
    { "xfreerdp|/u:ada|/p:s3|/gp:s4|/port:22", "xfreerdp /u:ada /p:*** /gp:*** /port:22" },
    { "steam|-login|ada|s3|-silent", "steam -login ada *** -silent" },
    { "sh|-c|steam -login ada s3 -silent", "sh -c steam -login ada *** -silent" },
    { "java|-Dpass=s3|-Dbypass=on", "java -Dpass=*** -Dbypass=on" },
    { "mpv|http://h/live/ada/s3/1.ts|http://h/live/1.ts",
      "mpv http://h/live/***/1.ts http://h/live/1.ts" },
    { "a|https://h/cb?code=s3&x=1|code=7", "a https://h/cb?code=***&x=1 code=7" },
    { "a|--pin|1234|--otp=567890|--spin|3", "a --pin *** --otp=*** --spin 3" },
    { "a|X-Auth: Token s3|--secret-key-base|s3", "a X-Auth: Token *** --secret-key-base ***" },
    { "curl|-H|Cookie: a=s3; b=s4|-v", "curl -H Cookie: *** -v" },
    { "sh|-c|curl -H 'Cookie: a=s3; b=s4' -u me:s3 x", "sh -c curl -H 'Cookie: ***' -u me:*** x" },
    { "a|X-Mine: Bearer s3|Basic bWU6czM=", "a X-Mine: Bearer *** Basic ***" },
    { "ffmpeg|rtmp://h/live/s3?x=1|rtmps://h:443/s3",
      "ffmpeg rtmp://h/live/*** rtmps://h:443/***" },
    { "ffmpeg|srt://h:9?streamid=s3&passphrase=s4",
      "ffmpeg srt://h:9?streamid=***&passphrase=***" },
    { "get|https://h/m?X-Amz-Signature=s3&se=1&sig=s4",
      "get https://h/m?X-Amz-Signature=***&se=1&sig=***" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_text (mask (cases[i][0]), cases[i][1]);
}

static void
test_secrets_are_known_by_their_shape (void)
{
  const char *const secrets[] = {
    "hf_abcdefghijklmnopqrstuvwx",
    "sk-proj-MadeUpForThis1",
    "ghp_MadeUpForThisTest",
    "AKIAMADEUPFORATEST00",
    "eyJhbGciOiJub25lIn0.eyJhIjoxfQ.abc",
    RANDOM,
    ("new-" RANDOM),
    HEX,
    "q7Zp2LxV9m/Kd4RtB8wYc3+NfH6sJg1AeU/5oQi0==",
  };
  const char *const places[] = { "a|@|b", "a|--x=@", "a|X=@ b", "a|{\"x\": \"@\"}" };

  for (guint i = 0; i < G_N_ELEMENTS (secrets); i++)
    for (guint j = 0; j < G_N_ELEMENTS (places); j++)
      {
        g_autoptr (GString) words = g_string_new (places[j]), masked = g_string_new (places[j]);

        g_string_replace (words, "@", secrets[i], 0);
        g_string_replace (masked, "@", "***", 0);
        assert_text (mask (words->str), g_strdelimit (masked->str, "|", ' '));
      }

  assert_text (mask ("post|https://h/hooks/12/" RANDOM), "post https://h/hooks/12/***");
}

static void
test_what_is_no_secret_stays (void)
{
  const char *const lines[] = {
    "ollama|runner|--model|/var/lib/ollama/blobs/sha256-" HEX "|--ctx-size|8192",
    "srv|-m|/hub/models--a--b/snapshots/" HEX "/m.gguf|blobs/" HEX "|sha256:" HEX,
    "srv|-hf|unsloth/Qwen3-30B-A3B-Instruct-2507-GGUF:Q4_K_M|-k|40|--top-k|40|--keep|8",
    "srv|DeepSeek-R1-Distill-Qwen-32B-Q4_K_M|Qwen2VLForConditionalGeneration|realisticVisionV60B1.ckpt",
    "srv|--revision|" HEX "|-id=" HEX "|GPU-5b1f0c7e-3a9d-4e2b-8c6f-7d0a1e9b4c3f",
    "srv|hf_transfer|sk-learn-demo|/m/hf_Llama3Instruct|--bypass|x|--design=y|--eos-token|z",
    "curl|-k|https://h:8443/v1/models?limit=5|--mode|basic|training|TOKEN_FILE=/run/t|24GiB",
    "train|--alias|Llama3p1Instruct8bQ4KM|run_name=resnet50x4lr3e4bs256ep90|--label-key|y",
    "podman|run|debian:12@sha256:" HEX "|qwen3:14b|me@h:22",
    "train|--out|runs/Exp2024Run3/Llama3B16k/Seed42Try1|Wav2Vec2ForSequenceClassification",
    "/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-python3-3.12/bin/python|-u|train.py",
  };

  for (guint i = 0; i < G_N_ELEMENTS (lines); i++)
    {
      g_autofree char *expected = g_strdelimit (g_strdup (lines[i]), "|", ' ');

      assert_text (mask (lines[i]), expected);
    }
}

/* Were the time quadratic, each of these would take minutes. */
static void
test_repetitive_text_is_masked_to_its_end (void)
{
  const char *const pieces[] = { "://a",  "a://b:c/", "-a",    "a/", "a=",
                                 "a=A1+", "rtmp://",  "-u a ", "a:", "\"" };

  for (guint i = 0; i < G_N_ELEMENTS (pieces); i++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autofree char *masked = NULL;

      while (text->len < 200000)
        g_string_append (text, pieces[i]);
      masked = spw_secrets_mask ("", g_string_append (text, " --token s3")->str);
      g_assert_true (g_str_has_suffix (masked, " --token ***"));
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
  g_test_add_func ("/text/secrets-are-known-by-their-place", test_secrets_are_known_by_their_place);
  g_test_add_func ("/text/secrets-are-known-by-their-shape", test_secrets_are_known_by_their_shape);
  g_test_add_func ("/text/what-is-no-secret-stays", test_what_is_no_secret_stays);
  g_test_add_func ("/text/repetitive-text-is-masked-to-its-end",
                   test_repetitive_text_is_masked_to_its_end);

  return g_test_run ();
}
