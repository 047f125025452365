from django import template

from contest.domain import exports

register = template.Library()
register.filter("caveat", exports.caveat)
