from django import template

from contest.domain.exchange import exports

register = template.Library()
register.filter("caveat", exports.caveat)
