/* SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "models/hub/spw-hub.h"

#include <glib/gi18n.h>

#include "base/json/spw-json-values.h"
#include "base/spw-text.h"
#include "models/formats/spw-model-file.h"
#include "models/formats/spw-safetensors.h"

#define DEFAULT_ENDPOINT "https://huggingface.co"

/* A page has up to a thousand files. */
#define MAX_PAGES 20

/* What an address names on the hub. */
typedef struct
{
  char *repository;
  char *revision;
  char *path; /* of a file or a folder in it; empty for all of it */
} Place;

static void
place_clear (Place *self)
{
  g_free (self->repository);
  g_free (self->revision);
  g_free (self->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Place, place_clear)

static gboolean
is_url (const char *text)
{
  return g_ascii_strncasecmp (text, "http://", 7) == 0 ||
         g_ascii_strncasecmp (text, "https://", 8) == 0;
}

gboolean
spw_is_hub_address (const char *text)
{
  return g_str_has_prefix (text, "hf:") || is_url (text);
}

void
spw_hub_clear (SpwHub *self)
{
  g_clear_pointer (&self->storage, spw_web_storage_free);
  g_clear_pointer (&self->client, spw_web_client_free);
  g_clear_pointer (&self->endpoint, g_uri_unref);
  g_clear_pointer (&self->quantization, g_free);
}

static gboolean
is_set (SpwSearch *search, const char *variable)
{
  const char *value = spw_search_get_variable (search, variable);

  return value != NULL &&
         spw_option_is_any (value, (const char *[]){ "1", "on", "yes", "true", NULL });
}

/* From where Hugging Face's own client takes it. Nullable. */
static char *
find_token (SpwSearch *search)
{
  g_autofree char *home = spw_search_get_hub_home (search),
                  *usual = g_build_filename (home, "token", NULL);
  const char *named = spw_search_get_variable (search, "HF_TOKEN_PATH");
  g_autofree char *token = g_strdup (spw_search_get_variable (search, "HF_TOKEN"));

  if (token == NULL)
    token = g_strdup (spw_search_get_variable (search, "HUGGING_FACE_HUB_TOKEN"));
  if (token == NULL)
    token = spw_read_small_file (named != NULL ? named : usual, NULL);
  if (token == NULL || is_set (search, "HF_HUB_DISABLE_IMPLICIT_TOKEN"))
    return NULL;

  return *g_strstrip (g_strdelimit (token, "\r\n", ' ')) != '\0' ? g_steal_pointer (&token) : NULL;
}

/* The endpoint's path ends in a slash, so that others can be taken from it. */
static gboolean
connect_to_hub (SpwHub *self, SpwSearch *search, GError **error)
{
  const char *named = spw_search_get_variable (search, "HF_ENDPOINT");
  g_autofree char *url = g_build_path ("/", named != NULL ? named : DEFAULT_ENDPOINT, "/", NULL);
  g_autofree char *token = find_token (search);

  self->endpoint = spw_uri_parse_web (NULL, url);
  if (self->endpoint == NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                         _ ("HF_ENDPOINT is not an address that begins with https:// or http://."));
  else if (is_set (search, "HF_HUB_OFFLINE"))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                         _ ("HF_HUB_OFFLINE is set, so nothing is asked of the network."));
  else
    self->client = spw_web_client_new (self->endpoint, token);

  return self->client != NULL;
}

/* @text is ORG/REPO and then any of :QUANT, /FILE, or what the hub's pages have in their addresses.
 */
static gboolean
parse_place (SpwHub *self, const char *text, Place *place)
{
  g_autoptr (GRegex) pattern = g_regex_new (
      "^/*(\\w[\\w.-]*/\\w[\\w.-]*)(?::([\\w.-]+)|(?:/(?:blob|resolve|tree)/([\\w.-]+))?(?:/(.*?))?/*)$",
      G_REGEX_RAW, 0, NULL);
  g_auto (GStrv) parts = g_regex_split (pattern, text, 0);
  guint n_parts = g_strv_length (parts);

  if (n_parts < 3)
    return FALSE;

  place->repository = g_strdup (parts[1]);
  place->revision = g_strdup (n_parts > 4 && *parts[3] != '\0' ? parts[3] : "main");
  place->path = g_strdup (n_parts > 5 ? parts[4] : "");
  if (n_parts > 3 && *parts[2] != '\0')
    self->quantization = g_strconcat (parts[1], ":", parts[2], NULL);

  return *place->path == '\0' || spw_is_inner_path (place->path);
}

/* The address after rel="next" in the reply's Link. Nullable. */
static GUri *
find_next_page (const SpwWebReply *reply)
{
  const char *links =
      soup_message_headers_get_list (soup_message_get_response_headers (reply->message), "Link");
  g_auto (GStrv) parts = g_regex_split_simple ("<([^>]*)>;\\s*rel=\"?next",
                                               links != NULL ? links : "", G_REGEX_RAW, 0);

  return g_strv_length (parts) > 1 ? spw_uri_parse_web (reply->uri, parts[1]) : NULL;
}

/* Adds the paths on one page to @files, and moves @page to the next or to NULL. */
static gboolean
read_page (SpwHub *self, GUri **page, GPtrArray *files, GError **error)
{
  g_autoptr (GUri) uri = g_steal_pointer (page);
  g_auto (SpwWebReply) reply = { NULL };
  g_autoptr (JsonNode) list = NULL;

  if (!spw_web_client_get (self->client, uri, NULL, &reply, error))
    return FALSE;

  list = spw_json_parse_reply (g_bytes_get_data (reply.body, NULL), g_bytes_get_size (reply.body),
                               NULL);
  for (guint i = 0; i < spw_json_count_elements (list); i++)
    {
      const char *path = spw_json_peek_text (spw_json_get_element (list, i), "path");

      if (path != NULL && spw_is_inner_path (path) &&
          g_strcmp0 (spw_json_peek_text (spw_json_get_element (list, i), "type"), "file") == 0)
        g_ptr_array_add (files, g_strdup (path));
    }

  *page = find_next_page (&reply);
  if (!spw_json_is_list (list))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                         _ ("the answer is no list of files, so the server is no hub"));

  return spw_json_is_list (list);
}

static GPtrArray *
list_files (SpwHub *self, const Place *place, GError **error)
{
  g_autofree char *relative =
      g_strdup_printf ("api/models/%s/tree/%s?recursive=true", place->repository, place->revision);
  g_autoptr (GUri) page = spw_uri_parse_web (self->endpoint, relative);
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GError) cause = NULL;

  for (guint i = 0; page != NULL && cause == NULL; i++)
    if (i < MAX_PAGES)
      read_page (self, &page, files, &cause);
    else
      g_set_error_literal (&cause, G_IO_ERROR, G_IO_ERROR_FAILED,
                           _ ("it has too many files to list; name one of them"));

  if (cause == NULL)
    return g_steal_pointer (&files);

  spw_refuse_file_with (place->repository, cause->code, cause->message, error);
  return NULL;
}

/* Adds each GGUF model among the @files in @folder, which is empty for all. Each gets the first
 * projector, as with llama.cpp's -hf. */
static void
add_quantizations (SpwSearch *search, const Place *place, const char *root, const GPtrArray *files)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *folder = g_strconcat (place->path, *place->path != '\0' ? "/" : "", NULL);
  g_autofree char *projector = NULL;

  for (guint i = 0; projector == NULL && i < files->len; i++)
    if (spw_is_gguf_projector (files->pdata[i]))
      projector = g_build_filename (root, files->pdata[i], NULL);

  for (guint i = 0; i < files->len; i++)
    {
      g_autofree char *path = g_build_filename (root, files->pdata[i], NULL);
      g_autofree char *whole = spw_model_file_get_whole (path);
      SpwCatalogEntry *entry = NULL;

      if (spw_is_gguf_model (path) && g_str_has_prefix (files->pdata[i], folder) &&
          g_hash_table_add (seen, g_strdup (whole)))
        entry = spw_search_add_file (search, whole, SPW_ORIGIN_HUGGING_FACE, place->repository);
      if (entry != NULL && entry->options.projector == NULL)
        entry->options.projector = g_strdup (projector);
    }
}

/* What has no GGUF is read as a folder of safetensors. */
static gboolean
add_place (SpwHub *self, SpwSearch *search, const Place *place, GError **error)
{
  g_autofree char *base = spw_web_storage_get_path (self->storage, self->endpoint);
  g_autofree char *root =
      g_build_filename (base, place->repository, "resolve", place->revision, NULL);
  gboolean is_file = g_regex_match_simple ("\\.(gguf|safetensors|json|bin|ckpt|pth?)$", place->path,
                                           G_REGEX_RAW, 0);
  g_autofree char *path = g_build_filename (root, place->path, is_file ? NULL : "/", NULL);
  g_autoptr (GPtrArray) files = is_file ? NULL : list_files (self, place, error);

  if (!is_file && files == NULL)
    return FALSE;

  if (!is_file && (search->formats & SPW_FIND_GGUF))
    add_quantizations (search, place, root, files);
  if (search->catalog->entries->len == 0)
    spw_search_add_file (search, path, SPW_ORIGIN_HUGGING_FACE, place->repository);

  return TRUE;
}

static gboolean
refuse_address (const char *address, GError **error)
{
  g_autofree char *start = g_strndup (address, strcspn (address, "?"));
  g_autofree char *shown = spw_text_clean (start, SPW_TEXT_MAX);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               _ ("“%s” is neither a repository, like “hf:ORG/REPO”, nor a file’s address."),
               shown);
  return FALSE;
}

/* An address on the hub may be that of a page, as a browser shows it. */
static gboolean
add_url (SpwHub *self, SpwSearch *search, const char *address, GError **error)
{
  g_autoptr (GUri) uri = spw_uri_parse_web (NULL, address);
  g_autofree char *path = NULL, *base = NULL;
  g_auto (Place) place = { NULL };
  gboolean is_hub;

  if (uri == NULL)
    return refuse_address (address, error);

  is_hub = spw_uri_has_same_origin (uri, self->endpoint);
  self->storage = spw_web_storage_new (self->client, is_hub ? self->endpoint : uri);
  path = spw_web_storage_get_path (self->storage, uri);
  base = spw_web_storage_get_path (self->storage, self->endpoint);
  if (is_hub && g_str_has_prefix (path, base) && parse_place (self, path + strlen (base), &place))
    return add_place (self, search, &place, error);

  spw_search_add_file (search, path, SPW_ORIGIN_FILE, NULL);
  return TRUE;
}

/* Adds the models at @address to the search, which has none yet. It reads no header. */
gboolean
spw_hub_search (SpwHub *self, SpwSearch *search, const char *address, GError **error)
{
  g_auto (Place) place = { NULL };

  if (!connect_to_hub (self, search, error))
    return FALSE;
  if (is_url (address))
    return add_url (self, search, address, error);
  if (!parse_place (self, address + strlen ("hf:"), &place))
    return refuse_address (address, error);

  self->storage = spw_web_storage_new (self->client, self->endpoint);
  return add_place (self, search, &place, error);
}
