translations = i18n.gettext(meson.project_name(), 
  preset: 'glib',
  args: ['--add-location=file', '--copyright-holder=The Spillway contributors'],
)
