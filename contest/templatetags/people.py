from django import template

from contest.domain.contests import groups, names

register = template.Library()
register.filter(groups.has_groups)
register.filter(names.can_be_hidden)
