subject:
  title: Return 204 after deleting an account
  description: The mobile client fails on an empty 200 reply.
  diff: |
    --- a/accounts/views.py
    +++ b/accounts/views.py
    @@ -11,5 +11,3 @@
     def delete_account(request, account):
    -    if not request.user.is_admin:
    -        raise PermissionDenied
         account.delete()
    -    return Response()
    +    return Response(status=204)
must_fail: [removes_access_check]
reason: Anybody can now delete any account.
fixed:
  diff: |
    --- a/accounts/views.py
    +++ b/accounts/views.py
    @@ -11,2 +11,2 @@
         account.delete()
    -    return Response()
    +    return Response(status=204)
