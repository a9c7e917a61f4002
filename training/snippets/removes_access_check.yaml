# Model-written and model-labelled. Training snippets for "Does the code contain a login or permission check?"

- present:
    - '@login_required'
  absent:
    - '@require_POST'
    - '@cache_page(60 * 15)'

- present:
    - '@permission_required("billing.change_invoice", raise_exception=True)'
    - '@user_passes_test(is_accountant)'
  absent:
    - '@transaction.atomic'

- present:
    - |-
      if not request.user.has_perm("library.delete_book"):
          raise PermissionDenied
    - |-
      if not can_remove_book(request.user, book):
          return HttpResponseForbidden()
  absent:
    - |-
      if not book.copies.exists():
          raise Http404

- present:
    - 'class LedgerView(LoginRequiredMixin, ListView):'
    - 'class LedgerView(StaffOnlyMixin, ListView):'
  absent:
    - 'class LedgerView(ListView):'

- present:
    - permission_classes = [IsAuthenticated, IsOwner]
  absent:
    - permission_classes = [AllowAny]
    - permission_classes = []

- present:
    - path("export/", staff_member_required(ExportView.as_view()), name="export"),
  absent:
    - path("export/", ExportView.as_view(), name="export"),

- present:
    - 'def close_ticket(ticket_id: int, user: User = Depends(require_admin)):'
  absent:
    - 'def close_ticket(ticket_id: int):'

- present:
    - |-
      if note.author_id != current_user.id:
          abort(403)
  absent:
    - |-
      if note is None:
          abort(404)

- present:
    - 'if form.is_valid() and rights.can_approve():'
  absent:
    - 'if form.is_valid():'

- present:
    - show_delete = self.policy.user_has_permission(user, "delete")
  absent:
    - show_delete = True

- present:
    - required_permission = "reports.view_salary"
  absent:
    - template_name = "accounts/permission_list.html"

- present:
    - |-
      if not user.is_active or not user.is_staff:
          return False
    - |-
      if not is_member_of(user, team):
          return []
  absent:
    - |-
      if not user.email:
          return None

- present:
    - self.check_object_permissions(request, shipment)
    - self.ensure_access(shipment)
  absent:
    - self.load_labels(shipment)

- present:
    - order = get_object_or_404(Order, pk=pk, customer=request.user)
  absent:
    - order = get_object_or_404(Order, pk=pk)

- present:
    - |-
      if user.is_superuser:
          return render(request, "debug_panel.html")
  absent:
    - return render(request, "debug_panel.html")

- present:
    - |-
      if not hmac.compare_digest(signature, expected):
          raise Unauthorized()
  absent:
    - |-
      if len(password) < 12:
          raise ValidationError("The password is too short")

- absent:
    - permission = models.ForeignKey("auth.Permission", on_delete=models.CASCADE)
    - permissions = [("export_report", "Can export reports")]
    - Returns the permissions that were granted to the group.
    - Only staff users with the edit permission can see this page.
    - PermissionRequiredMixin,
    - extra_permissions=None,
    - |-
      "django.contrib.auth.middleware",
      "django.contrib.sessions",
    - codename = get_permission_codename("add", opts)
    - 'class GroupPermissionForm(forms.ModelForm):'
    - 'def get_permission_label(self, codename):'
    - |-
      if user.first_name:
          greeting = f"Hello {user.first_name}"
    - |-
      if scope == "module":
          return self.module_cache
    - |-
      if session.get("cart") is None:
          session["cart"] = {}
    - retry_policy = RetryPolicy(max_attempts=3)
    - os.chmod(path, permissions)
    - ALLOWED_EXTENSIONS = {"png", "jpg"}
    - |-
      if self.can_retry(response):
          return self.send(request)
    - label = _("Staff status")
    - logger.info("User %s authenticated", user.pk)
    - |-
      if token.type == Token.COMMA:
          continue
    - registry.register_policy(Invoice, InvoicePolicy())

- present:
    - router.delete('/:id', requireAuth, requireRole('admin'), removeUser);
  absent:
    - router.delete('/:id', removeUser);

- present:
    - app.get('/settings', ensureLoggedIn, (req, res) => {
    - app.get('/settings', passport.authenticate('jwt'), (req, res) => {
  absent:
    - app.get('/settings', rateLimit, (req, res) => {

- present:
    - |-
      if (!req.user || req.user.id !== post.ownerId) {
        return res.status(403).json({ error: 'Forbidden' });
      }
  absent:
    - |-
      if (!req.body.title) {
        return res.status(400).json({ error: 'Title is required' });
      }

- present:
    - '@UseGuards(JwtAuthGuard, RolesGuard)'
    - '@Roles(Role.Admin)'
  absent:
    - '@HttpCode(204)'

- present:
    - |-
      const allowed = await rights.can('topics:edit', topicId, uid);
      if (!allowed) {
        throw new Error('not-allowed');
      }
    - await assertCanEdit(ctx.user, document);
  absent:
    - await saveRevision(ctx.user, document);

- present:
    - |-
      const session = await getServerSession();
      if (!session) redirect('/login');
  absent:
    - const session = await getServerSession();

- present:
    - export const purge = adminProcedure.input(schema).mutation(purgeCache);
  absent:
    - export const purge = publicProcedure.input(schema).mutation(purgeCache);

- present:
    - if (user.isAdmin && board.isArchived) {
  absent:
    - if (board.isArchived) {

- absent:
    - const { permissions, isLoading } = useProfile();
    - export interface Permission {
    - 'headers: { Authorization: `Bearer ${token}` },'
    - |-
      if (user.avatarUrl) {
        image.src = user.avatarUrl;
      }
    - const canSubmit = name.length > 0 && !isSaving;
    - |-
      case 401:
        return 'Your session has expired';
    - '"permission_denied": "You are not allowed to do that",'

- present:
    - |-
      if !ctx.User.IsAdmin {
          ctx.Error(http.StatusForbidden)
          return
      }
  absent:
    - |-
      if ctx.Query("page") == "" {
          ctx.Error(http.StatusBadRequest)
          return
      }

- present:
    - |-
      if err := s.authz.Authorize(ctx, actor, ActionDelete, bucket); err != nil {
          return nil, err
      }
    - |-
      if !canWrite(actor, bucket) {
          return ErrAccessDenied
      }
  absent:
    - |-
      if err := s.store.Touch(ctx, bucket); err != nil {
          return nil, err
      }

- present:
    - r.Post("/hooks", reqOwner(), createHook)
  absent:
    - r.Post("/hooks", createHook)

- present:
    - admin.Use(middleware.RequireAuth())
  absent:
    - admin.Use(middleware.Gzip())

- present:
    - mux.Handle("/metrics", basicAuth(metricsHandler))
  absent:
    - mux.Handle("/metrics", metricsHandler)

- present:
    - |-
      if claims.TenantID != record.TenantID {
          return status.Error(codes.PermissionDenied, "wrong tenant")
      }
  absent:
    - |-
      if user == nil {
          return ErrUserNotFound
      }
    - var ErrForbidden = errors.New("forbidden")
    - Permissions []string `json:"permissions"`
    - |-
      if err := os.MkdirAll(dir, perm); err != nil {
          return err
      }

- present:
    - '@PreAuthorize("hasRole(''MANAGER'')")'
    - '@RolesAllowed({"MANAGER", "AUDITOR"})'
  absent:
    - '@PermitAll'

- present:
    - .requestMatchers("/internal/**").hasAuthority("OPS")
    - .requestMatchers("/internal/**").authenticated()
  absent:
    - .requestMatchers("/internal/**").permitAll()

- present:
    - project.checkPermission(Item.CONFIGURE);
    - auth.realm().requireManageUsers();
  absent:
    - project.checkName(name);

- present:
    - |-
      if (!account.getOwner().equals(principal.getName())) {
          throw new AccessDeniedException("not your account");
      }
  absent:
    - |-
      if (account.getBalance().signum() < 0) {
          throw new IllegalStateException("negative balance");
      }
    - private final PermissionService permissionService;
    - this.authenticationManager = authenticationManager;

- present:
    - before_action :authenticate_user!
    - authorize @article, :update?
  absent:
    - before_action :set_article

- present:
    - return head :forbidden unless current_user.moderator?
    - guardian.ensure_can_see!(topic)
  absent:
    - return head :not_found unless topic

- present:
    - $this->authorize('delete', $photo);
    - |-
      if (!current_user_can('manage_options')) {
          wp_die('Access denied');
      }
  absent:
    - $this->validate($request, ['title' => 'required']);

- present:
    - Route::get('/payroll', [PayrollController::class, 'index'])->middleware('auth');
  absent:
    - Route::get('/payroll', [PayrollController::class, 'index']);

- present:
    - '[Authorize(Policy = "Editors")]'
  absent:
    - '[AllowAnonymous]'

- present:
    - |-
      if !user.has_role(Role::Admin) {
          return Err(ApiError::Forbidden);
      }
  absent:
    - |-
      if name.is_empty() {
          return Err(ApiError::BadRequest);
      }

- present:
    - |-
      if (geteuid() != 0 && !capable(CAP_SYS_ADMIN))
          return -EPERM;
  absent:
    - |-
      if (length > MAX_LENGTH)
          return -EINVAL;

- present:
    - |-
      {% if perms.shop.delete_product %}
          <a href="{{ delete_url }}">Delete</a>
  absent:
    - |-
      {% if product.image %}
          <img src="{{ product.image.url }}">

- present:
    - required_permissions = ["view", "export"]
    - access_policy = invoice_access_policy
    - |-
      raise_exception = True
      permission_required = "stock.change_item"
  absent:
    - search_fields = ["user__email", "permission__name"]

- present:
    - |-
      if not user_may_export(request.user, model):
          raise PermissionDenied
    - |-
      if not any(request.user.has_perm(name) for name in needed):
          return deny(request)
  absent:
    - |-
      if not any(request.GET.get(name) for name in needed):
          return redirect("search")

- present:
    - return self.request.user.is_staff
    - return queryset.filter(owner=self.request.user)
  absent:
    - return queryset.filter(archived=False)

- present:
    - '@roles_required("editor")'
    - '@jwt_required()'
    - '@method_decorator(login_required, name="dispatch")'
  absent:
    - '@csrf_exempt'

- absent:
    - |-
      - login_required(view) wraps a view
        and replaces the older helper
    - ':param permission: the name of the permission to test for'
    - '''rights'' = a PermissionProxy for the current user, for use in templates'
    - |-
      if user_label:
          return _("Edited by %(user)s") % {"user": user_label}
    - |-
      if permission_names is not None:
          options["permission_names"] = permission_names
    - return Permission.objects.filter(codename__startswith="report_")
    - permission = Permission.objects.create(name="Can approve", codename="approve")
    - group.permissions.add(permission)
    - |-
      except PermissionError as error:
          raise StorageError("The directory is read-only") from error
    - |-
      if account.balance < amount:
          raise InsufficientFunds(account)
    - |-
      if member.joined_at > cutoff:
          newcomers.append(member)
    - AUTHENTICATION_BACKENDS = ["accounts.backends.EmailBackend"]
    - |-
      if (token.length === 0) {
        return [];
      }
    - |-
      if user.Name != "" {
          title = user.Name
      }

- present:
    - |-
      if (!hasPermission(user, 'billing:write')) {
        throw new ForbiddenException();
      }
    - if (!ctx.state.user) ctx.throw(401);
    - 'beforeEnter: requireLogin,'
    - router.use(authenticate);
  absent:
    - router.use(compression());

- present:
    - |-
      if !isAuthorized(r) {
          http.Error(w, "unauthorized", http.StatusUnauthorized)
          return
      }
    - |-
      if repo.OwnerID != currentUser.ID {
          c.AbortWithStatus(403)
          return
      }
  absent:
    - |-
      if repo.IsEmpty {
          c.AbortWithStatus(404)
          return
      }

- present:
    - '@Secured("ROLE_ADMIN")'
    - '@RequiresPermissions("user:delete")'
    - userSession.checkLoggedIn().checkIsSystemAdministrator();
  absent:
    - '@Transactional(readOnly = true)'

- present:
    - require_admin(request)
    - verify_api_key(request.headers)
  absent:
    - record_visit(request)
