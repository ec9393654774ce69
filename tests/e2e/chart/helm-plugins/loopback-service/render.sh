# Makes the Service an ExternalName for the address in $1, before the API server ever sees it.
exec awk -v address="$1" '
  /^kind:/ { kind = $2 }
  { print }
  kind == "Service" && /^spec:/ { print "  type: ExternalName"; print "  externalName: " address }
'
