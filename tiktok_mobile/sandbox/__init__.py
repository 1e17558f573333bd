"""Stand-ins for what lies across a wire: phone, app, site, signer and platform. Nothing here is TikTok."""
