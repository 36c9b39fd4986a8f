<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="forge" tilewidth="40" tileheight="40" tilecount="48" columns="8">
 <image source="tiles.png" width="320" height="240"/>
</tileset>
