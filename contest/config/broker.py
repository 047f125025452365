from urllib.parse import parse_qs, urlsplit


def verifying(url: str) -> str:
    """kombu accepts any certificate for rediss:// unless the URL asks it to check."""
    parts = urlsplit(url)
    given = parse_qs(parts.query)
    if parts.scheme != "rediss" or "ssl_cert_reqs" in given:
        return url
    wanted = [parts.query, "ssl_cert_reqs=required"]
    if "ssl_check_hostname" not in given:
        wanted.append("ssl_check_hostname=true")
    return parts._replace(query="&".join(filter(None, wanted))).geturl()
