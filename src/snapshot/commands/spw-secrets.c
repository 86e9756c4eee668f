/* SPDX-License-Identifier: GPL-3.0-or-later */

/* One argument can hold many secrets: `sh -c …`, JSON, a URL, or a title that a process wrote. So
 * it is gone through word by word, and no stretch is searched again for a later word. */

#include "snapshot/commands/spw-secrets.h"

#include "base/spw-text.h"
#include "snapshot/commands/spw-secret-words.h"

#define MASK "***"
#define ALNUM G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS
#define LONGEST_PASSWORD 128
#define SHORTEST_BASE64 32
#define SHORTEST_BASE64_PART 12

typedef struct
{
  const char *text;
  GString *out;
  const char *copied;    /* what comes before is in out, or masked */
  const char *at_sign;   /* the next "@", space or end, as last looked for */
  const char *url_end;   /* of the last URL */
  const char *hash_from; /* where a value begins that may look random */
} Scan;

/* Returns @end. */
static const char *
hide (Scan *self, const char *start, const char *end)
{
  if (start >= end)
    return end;

  g_string_append_len (self->out, self->copied, start - self->copied);
  g_string_append (self->out, MASK);
  return self->copied = end;
}

static const char *
skip_spaces (const char *p)
{
  return p + strspn (p, " ");
}

static const char *
skip_word (const char *p)
{
  while (g_ascii_isalnum (*p) || *p == '_' || *p == '-' || *p == '.')
    p++;

  return p;
}

/* A value in quotes or brackets that are never closed takes all the rest. */
static const char *
skip_value (const char *p)
{
  char closing = *p == '[' ? ']' : *p;

  if (p[0] == '\\' && p[1] == '"')
    {
      const char *end = strstr (p + 2, "\\\"");

      return end != NULL ? end + 2 : p + strlen (p);
    }
  if (*p != '"' && *p != '\'' && *p != '[')
    return p + strcspn (p, " &");

  for (p++; *p != '\0' && *p != closing; p++)
    p += p[0] == '\\' && p[1] != '\0';

  return *p != '\0' ? p + 1 : p;
}

static gboolean
is_word (const char *word, const char *end, const char *known)
{
  return (gsize) (end - word) == strlen (known) &&
         g_ascii_strncasecmp (word, known, end - word) == 0;
}

static gboolean
ends_scheme (const char *p)
{
  return strncmp (p, "://", strlen ("://")) == 0;
}

static gboolean
is_option (const char *p)
{
  return p[0] == '-' && (p[1] == '-' || strcspn (p, " ") <= 4);
}

/* -k is a key to some programs. To others it is a number, or a flag before a file or a URL. */
static gboolean
may_be_key (const char *value)
{
  const char *end = skip_word (value);

  return *value != '/' && *value != '.' && !ends_scheme (end) &&
         (end - value > 6 || value + strspn (value, G_CSET_DIGITS ".") < end);
}

static gboolean
may_be_login (const char *value)
{
  gsize length = strspn (value, ALNUM "+/=");

  return length >= 8 && length % 4 == 0 && strspn (value + 1, G_CSET_a_2_z) < length - 1;
}

/* Games begin their options with a plus. */
static gboolean
names_option (const char *text, const char *word)
{
  return *word == '-' || (word > text && word[-1] == '+');
}

/* Where the secret begins in @value, which follows a word of @text; NULL if it has none. */
static const char *
find_announced (Scan *self, const char *text, const char *word, const char *end, const char *value)
{
  SpwNameKind kind =
      names_option (text, word) ? spw_word_judge_name (word, end - word) : SPW_NAME_PLAIN;

  if (is_option (value))
    return NULL;
  if (kind == SPW_NAME_HASH)
    self->hash_from = value;

  if (kind == SPW_NAME_SECRET || kind == SPW_NAME_HEADER || is_word (word, end, "bearer") ||
      (is_word (word, end, "basic") && may_be_login (value)) ||
      (is_word (word, end, "-k") && may_be_key (value)))
    return value;

  /* Steam's takes a user, and then the password. */
  if (is_word (word, end, "-login") && strchr (value, ' ') != NULL)
    return skip_spaces (strchr (value, ' '));

  if (is_word (word, end, "-u") || is_word (word, end, "--user") ||
      is_word (word, end, "--proxy-user"))
    {
      const char *colon = value + strcspn (value, ": ");

      return *colon == ':' && !ends_scheme (colon) ? colon + 1 : NULL;
    }

  return NULL;
}

/* A header's value reaches to the quote that the header began with, or else to the end. */
static const char *
hide_header (Scan *self, const char *name, const char *value)
{
  const char *scheme_end = value + strspn (value, G_CSET_a_2_z G_CSET_A_2_Z);
  char quote[2] = { 0 };

  if (name > self->text && (name[-1] == '"' || name[-1] == '\''))
    quote[0] = name[-1];
  if (is_word (value, scheme_end, "bearer") || is_word (value, scheme_end, "basic"))
    value = skip_spaces (scheme_end);

  return hide (self, value, value + strcspn (value, quote));
}

/* A name that is secret only in its place: FreeRDP's /p: and /gp:, and the code in a URL's query.
 */
static gboolean
is_secret_here (const Scan *self, const char *name, const char *end)
{
  const char *before = name > self->text ? name - 1 : " ";

  if (*before == '/' && *end == ':' && (before == self->text || before[-1] == ' '))
    return is_word (name, end, "p") || is_word (name, end, "gp");

  return (*before == '?' || *before == '&') && is_word (name, end, "code");
}

/* For NAME=VALUE, NAME: VALUE and "NAME": VALUE. Returns where to go on, or NULL. */
static const char *
scan_assignment (Scan *self, const char *name, const char *end)
{
  const char *sign = skip_spaces (end + strspn (end, "\\\"'"));
  const char *value;
  SpwNameKind kind;

  if (*sign != '=' && *sign != ':')
    return NULL;

  value = skip_spaces (sign + 1);
  kind =
      is_secret_here (self, name, end) ? SPW_NAME_SECRET : spw_word_judge_name (name, end - name);
  if (kind == SPW_NAME_HASH)
    self->hash_from = value + strspn (value, "\"'");
  if (kind != SPW_NAME_SECRET && kind != SPW_NAME_HEADER)
    return NULL;

  if (name == self->text && *end == '=')
    return hide (self, value, value + strlen (value));
  if (kind == SPW_NAME_HEADER && strchr ("\\\"'", *value) == NULL)
    return hide_header (self, name, value);
  if (is_word (value, skip_word (value), "bearer") || is_word (value, skip_word (value), "token") ||
      is_word (value, skip_word (value), "basic"))
    value = skip_spaces (skip_word (value));

  return hide (self, value, skip_value (value));
}

/* The "@" behind a URL's user and password, or NULL. A password can hold "@" or "/" itself. */
static const char *
find_login_end (Scan *self, const char *start)
{
  const char *end = start + strcspn (start, "/ ");
  const char *at_sign = memrchr (start, '@', end - start);
  const char *colon = memchr (start, ':', end - start);

  if (at_sign != NULL || colon == NULL || *start == '[')
    return at_sign;
  if (colon + 1 < end && colon + 1 + strspn (colon + 1, G_CSET_DIGITS) == end)
    return NULL;

  if (self->at_sign < end)
    self->at_sign = end + strcspn (end, "@ ");

  return *self->at_sign == '@' ? self->at_sign : NULL;
}

/* An IPTV stream has its login in its path, as in /live/USER/PASSWORD/1.ts. Returns the login's
 * end, and sets @start; or returns NULL. */
static const char *
find_login_in_path (const char *path, const char **start)
{
  const char *user_end, *end;

  if (!g_str_has_prefix (path, "/live/") && !g_str_has_prefix (path, "/movie/") &&
      !g_str_has_prefix (path, "/series/"))
    return NULL;

  *start = strchr (path + 1, '/') + 1;
  user_end = *start + strcspn (*start, "/ ");
  end = *user_end == '/' ? user_end + 1 + strcspn (user_end + 1, "/ ") : user_end;
  return *end == '/' ? end : NULL;
}

/* @start is behind the "://". A stream's key is what follows the app in rtmp://HOST/APP/KEY. */
static const char *
scan_url (Scan *self, const char *scheme, const char *start)
{
  const char *login_end = find_login_end (self, start);
  const char *path, *key;

  if (login_end != NULL)
    start = hide (self, start, login_end);
  if (self->url_end <= start)
    self->url_end = start + strcspn (start, " \"'");

  path = start + strcspn (start, "/ \"'");
  if (g_ascii_strncasecmp (scheme, "rtmp", 4) != 0 || *path != '/')
    {
      login_end = find_login_in_path (path, &key);
      return login_end != NULL ? hide (self, key, login_end) : start;
    }

  key = memchr (path + 1, '/', self->url_end - path - 1);
  return hide (self, (key != NULL ? key : path) + 1, self->url_end);
}

/* Base64 has "/" in it too, but rarely, and it begins with no word. */
static gboolean
is_path_like (const char *word, gsize length)
{
  gsize n_letters = strspn (word + 1, G_CSET_a_2_z), n_slashes = 0;

  for (gsize i = 0; i < length; i++)
    n_slashes += word[i] == '/';

  return (n_letters >= 3 && word[1 + n_letters] == '/') ||
         n_slashes * SHORTEST_BASE64_PART > length;
}

static const char *
scan_base64 (Scan *self, const char *word)
{
  gsize length = strspn (word, ALNUM "+/");
  const char *end = word + length + strspn (word + length, "=");

  if (length < SHORTEST_BASE64 || strchr (" \"',&", *end) == NULL ||
      strspn (word + 1, G_CSET_a_2_z G_CSET_DIGITS "/") >= length - 1 ||
      is_path_like (word, length) || !spw_word_is_random (word, length))
    return NULL;

  return hide (self, word, end);
}

/* Folders and files are often named by a hash. A URL's path can be a key, as a webhook's is. */
static const char *
scan_shape (Scan *self, const char *word, const char *end)
{
  char before = word > self->text ? word[-1] : ' ';
  gboolean is_in_path = before == '/' || before == '\\' || *end == '/' || *end == '\\';
  gboolean is_hash = word + strspn (word, G_CSET_DIGITS "abcdef") == end;
  const char *next = NULL;

  if (spw_word_is_issued_key (word, end - word, is_in_path))
    return hide (self, word, end);
  if (word == self->hash_from || *word == '-' || g_str_has_prefix (word, "sha256"))
    return NULL;

  if (strchr (" \"'=", before) != NULL && (next = scan_base64 (self, word)) != NULL)
    return next;
  if (is_in_path && (word >= self->url_end || is_hash))
    return NULL;

  return spw_word_is_random (word, end - word) ? hide (self, word, end) : NULL;
}

/* For USER:PASSWORD@HOST without a scheme, which an image's NAME:TAG@DIGEST resembles, and for a
 * login that is attached to its option. Returns where to go on, or NULL. */
static const char *
scan_login (Scan *self, const char *user, const char *password)
{
  const char *end = password;

  if (g_str_has_prefix (user, "-u") ||
      (user - self->text >= 5 && g_str_has_prefix (user - 5, "user=")))
    return hide (self, password, skip_value (password));

  while (end - password < LONGEST_PASSWORD && strchr ("@/ \"'", *end) == NULL)
    end++;

  return *end == '@' && !g_str_has_prefix (end, "@sha256") ? hide (self, password, end) : NULL;
}

/* Returns where to go on, which is behind the word at least. */
static const char *
scan_word (Scan *self, const char *word, const char *end)
{
  const char *next;

  if (ends_scheme (end))
    return scan_url (self, word, end + strlen ("://"));
  if ((next = scan_shape (self, word, end)) != NULL ||
      (next = scan_assignment (self, word, end)) != NULL)
    return next;
  if (*end == ':' && (next = scan_login (self, word, end + 1)) != NULL)
    return next;
  if (*end == ' ' &&
      (next = find_announced (self, self->text, word, end, skip_spaces (end))) != NULL)
    return hide (self, next, skip_value (next));

  /* An option and its value in a list, as in ["--api-key", "KEY"]. */
  if (*word == '-' && g_str_has_prefix (end, "\",") &&
      spw_word_judge_name (word, end - word) == SPW_NAME_SECRET)
    return hide (self, skip_spaces (end + 2), skip_value (skip_spaces (end + 2)));

  return end;
}

/* Returns @argument, which is one clean line, with "***" for each secret. @option is the argument
 * before it, or "". */
char *
spw_secrets_mask (const char *option, const char *argument)
{
  Scan self = { argument, g_string_new (NULL), argument, argument, argument };
  const char *name = option + (*option == '+'), *name_end = skip_word (name);
  const char *p =
      *name_end == '\0' ? find_announced (&self, option, name, name_end, argument) : NULL;

  p = p != NULL ? hide (&self, p, p + strlen (p)) : argument;
  while (*p != '\0')
    {
      const char *end = skip_word (p);

      p = end > p || ends_scheme (p) ? scan_word (&self, p, end) : p + 1;
    }

  return g_string_free (g_string_append (self.out, self.copied), FALSE);
}

gboolean
spw_secrets_are_in (const char *text)
{
  g_autofree char *masked = spw_secrets_mask ("", text);

  return !g_str_equal (masked, text);
}

/* Returns a clean command line, with its secrets masked. */
char *
spw_text_from_arguments (const char *const *arguments)
{
  g_autoptr (GString) line = g_string_new (NULL);
  const char *option = "";

  for (guint i = 0; arguments[i] != NULL && line->len < SPW_TEXT_MAX; i++)
    {
      g_autofree char *argument = spw_text_clean (arguments[i], G_MAXSIZE);
      g_autofree char *masked = spw_secrets_mask (option, argument);

      g_string_append_printf (line, "%s%s", i > 0 ? " " : "", masked);

      /* Steam takes a user and a password, and vLLM any number of keys behind one option. */
      if (argument[0] != '-' && g_str_equal (option, "-login"))
        option = "--password";
      else if (argument[0] == '-' || !g_str_equal (option, "--api-key"))
        option = arguments[i];
    }

  return spw_text_clean (g_strchomp (line->str), SPW_TEXT_MAX);
}
