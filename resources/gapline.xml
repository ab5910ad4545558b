<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-gapline-trace">
    <comment>Gapline trace</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="gapline"/>
    <glob pattern="*.gapline"/>
    <magic priority="80">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="GAPL"/>
      </match>
    </magic>
  </mime-type>
</mime-info>
