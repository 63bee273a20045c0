"""The stand-in's GraphQL. It runs on GitHub's own schema, which checks questions and answers."""

from dataclasses import dataclass

import graphql

from tests.github import descriptions
from tests.github.content import connection, found, refusal

_PERMISSIONS = {"Issue": "issues", "PullRequest": "pull_requests", "Discussion": "discussions"}


@dataclass
class Graph:
    """One request's view of the stand-in. Each public method is a field of the schema."""

    github: object
    viewer: str

    @property
    def page_size(self):
        return self.github.page_size

    def execute(self, body):
        def resolve(parent, info, **arguments):
            if info.parent_type.name == "Mutation":
                getattr(self, info.field_name)(**arguments["input"])
                self.github.record_write(info.field_name)
                return {"clientMutationId": None}
            if info.parent_type.name == "Query":
                viewer = {"login": self.viewer}
                return (
                    viewer
                    if info.field_name == "viewer"
                    else getattr(self, info.field_name)(**arguments)
                )
            value = parent[info.field_name]
            return value(info, **arguments) if callable(value) else value

        document = descriptions.graphql_document(body["query"])
        result = graphql.execute_sync(
            descriptions.graphql_schema(),
            document,
            None,
            self,
            body.get("variables"),
            field_resolver=resolve,
        )
        answer = {"data": result.data}
        for error in result.errors or ():
            if "type" not in (error.extensions or {}):
                raise descriptions.Mismatch(f"{error.message} at {error.path}")
            answer.setdefault("errors", []).append({"message": error.message, **error.extensions})
        return answer

    def node(self, id):
        if id.startswith("O_"):
            return self.repositoryOwner(id.removeprefix("O_"))
        return found(self.github.nodes.get(id)).node()

    def repository(self, owner, name, **_):
        return found(self.github.repositories.get(f"{owner}/{name}".lower())).node()

    def repositoryOwner(self, login):
        everything = self.github.repositories
        owned = [everything[name] for name in everything if name.startswith(f"{login.lower()}/")]
        owner = {
            "__typename": "Organization",
            "id": f"O_{login}",
            "repositories": connection(owned),
        }
        return owner if owned else None

    def minimizeComment(self, subjectId, classifier):
        self._writable(subjectId, "Minimizable").hidden = classifier.lower().replace("_", "-")

    def unminimizeComment(self, subjectId):
        self._writable(subjectId, "Minimizable").hidden = None

    def lockLockable(self, lockableId, lockReason=None):
        self._writable(lockableId, "Lockable").lock(self.viewer)

    def unlockLockable(self, lockableId):
        self._writable(lockableId, "Lockable").locked = False

    def addLabelsToLabelable(self, labelableId, labelIds):
        thread = self._writable(labelableId, "Labelable")
        for label in labelIds:
            name = found(thread.repository.label(label.removeprefix("LA_")))["name"]
            thread.add_label(name, self.viewer)

    def removeLabelsFromLabelable(self, labelableId, labelIds):
        self._writable(labelableId, "Labelable").labels -= {one[3:] for one in labelIds}

    def addComment(self, subjectId, body):
        self.reply(self._writable(subjectId, "IssueOrPullRequest"), body)

    def addDiscussionComment(self, discussionId, body, replyToId=None):
        parent = replyToId and self._writable(replyToId, "DiscussionComment")
        self.reply(self._writable(discussionId, "Discussion"), body, parent)

    def deleteIssueComment(self, id):
        self.github.delete(self._writable(id, "IssueComment"))

    def deletePullRequestReviewComment(self, id):
        self.github.delete(self._writable(id, "PullRequestReviewComment"))

    def deleteDiscussionComment(self, id):
        self.github.delete(self._writable(id, "DiscussionComment"))

    def reply(self, thread, body, parent=None):
        if thread.locked:
            raise refusal("UNPROCESSABLE", "Unable to create comment because issue is locked.")
        if parent and parent.reply_to:
            raise refusal("UNPROCESSABLE", "Parent comment is already in a thread.")
        return self.github.comment(thread, body, author=self.viewer, reply_to=parent, wait=False)

    def _writable(self, node_id, kind):
        post, schema = found(self.github.nodes.get(node_id)), descriptions.graphql_schema()
        if not graphql.is_type_sub_type_of(
            schema, schema.type_map[post.kind], schema.type_map[kind]
        ):
            raise descriptions.Mismatch(f"{node_id} is not {kind}")
        if self.github.permissions.get(_PERMISSIONS[post.thread.kind]) != "write":
            raise refusal("FORBIDDEN", "Resource not accessible by integration")
        return post
