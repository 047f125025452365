import pytest
from django.contrib import admin

from contest.domain.events import action_of, detail_of
from contest.models import Contest, Entry, Round
from tests.support.factories import advance, client_of, enter, make_round, make_user
from tests.support.pages import form_values


@pytest.fixture
def operator(db):
    return make_user("operator", is_staff=True, is_superuser=True)


def test_no_admin_page_shows_a_sealed_entry(operator, contest):
    round_ = make_round(contest, "open")
    enter(round_, rationale="Sealed thoughts")
    advance(round_, "scored")
    for model in admin.site._registry:
        base = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        for url in [base, *(f"{base}{row.pk}/change/" for row in model.objects.all())]:
            response = client_of(operator).get(url)
            assert response.status_code == 200
            assert "Sealed thoughts" not in response.text
            assert "17, 19" not in response.text


def test_the_admin_cannot_move_or_delete_a_round(operator, contest):
    round_ = make_round(contest, "closed")
    for page in (f"{round_.pk}/change/", f"{round_.pk}/delete/", "add/"):
        response = client_of(operator).post(f"/admin/contest/round/{page}", {"state": "open"})
        assert response.status_code == 403
    assert Round.objects.get().state == "closed"


def test_adding_an_organiser_is_logged_and_labels_their_sealed_entry(operator, contest):
    enter(make_round(contest, "open"), operator)
    form = {"title": contest.title, "new_organiser": "operator"}
    client_of(operator).post(f"/admin/contest/contest/{contest.pk}/change/", form)
    event = contest.events.first()
    assert (event.actor, action_of(event), detail_of(event)) == (
        operator,
        "added an organiser",
        "operator",
    )
    assert Entry.objects.get().labels == ["organiser"]


def test_a_whole_contest_can_be_removed(operator, contest):
    make_round(contest, "published", field="clean")
    client_of(operator).post(f"/admin/contest/contest/{contest.pk}/delete/", {"post": "yes"})
    assert not Contest.objects.exists()
    assert not Entry.objects.exists()


def test_an_old_admin_page_saves_only_what_was_edited(operator, contest, organiser):
    client = client_of(operator)
    addresses = {
        contest: f"/admin/contest/contest/{contest.pk}/change/",
        organiser: f"/admin/contest/user/{organiser.pk}/change/",
    }
    pages = {subject: client.get(address) for subject, address in addresses.items()}
    assert organiser.password not in pages[organiser].text
    type(contest).objects.update(description="Newer")
    type(organiser).objects.filter(pk=organiser.pk).update(is_active=False)
    for subject, edit in ((contest, {"title": "Edited"}), (organiser, {"first_name": "Edited"})):
        form = form_values(pages[subject], "#content-main form") | edit
        assert client.post(addresses[subject], form).status_code == 302
        subject.refresh_from_db()
    assert (contest.title, contest.description) == ("Edited", "Newer")
    assert (organiser.first_name, organiser.is_active) == ("Edited", False)
