# Model-written and model-labelled. Training snippets for "Does the code paste a variable into SQL or a shell command?"

- present:
    - cursor.execute(f"SELECT * FROM books WHERE isbn = '{isbn}'")
  absent:
    - cursor.execute("SELECT * FROM books WHERE isbn = ?", (isbn,))

- present:
    - cur.execute("UPDATE stock SET amount = %s WHERE sku = '%s'" % (amount, sku))
  absent:
    - cur.execute("UPDATE stock SET amount = %s WHERE sku = %s", (amount, sku))

- present:
    - conn.execute("delete from sessions where owner = '" + owner + "'")
  absent:
    - 'conn.execute("delete from sessions where owner = :owner", {"owner": owner})'

- present:
    - sql = "INSERT INTO tags (label) VALUES ('{}')".format(label)
  absent:
    - sql = "INSERT INTO tags (label) VALUES (%s)"

- present:
    - statement = "select total from bills where id = %d" % bill_id
  absent:
    - statement = "select total from bills where id = %(id)s"

- present:
    - |-
      db.execute("""
          SELECT name FROM pets
          WHERE species = '{0}'
      """.format(species))
  absent:
    - |-
      db.execute("""
          SELECT name FROM pets
          WHERE species = %s
      """, [species])

- present:
    - query += " AND city LIKE '%" + city + "%'"
  absent:
    - query += " AND city LIKE ?"

- present:
    - Track.objects.raw("SELECT * FROM track ORDER BY " + request.GET["sort"])
  absent:
    - Track.objects.raw("SELECT * FROM track ORDER BY title")

- present:
    - session.execute(text(f"DELETE FROM carts WHERE token = '{token}'"))
  absent:
    - 'session.execute(text("DELETE FROM carts WHERE token = :token"), {"token": token})'

- present:
    - c.execute("SELECT 1 FROM admins WHERE login=" + str(login))
  absent:
    - |-
      c.execute("SELECT id, login " +
          "FROM admins " +
          "WHERE login = ?", [login])

- present:
    - os.system("tar xzf " + archive_name)
  absent:
    - subprocess.run(["tar", "xzf", archive_name], check=True)

- present:
    - subprocess.run(f"convert {source} -resize 50% {target}", shell=True)
  absent:
    - subprocess.run(["convert", source, "-resize", "50%", f"{target}.png"])

- present:
    - output = os.popen("dig +short %s" % domain).read()
  absent:
    - output = subprocess.check_output(["dig", "+short", domain])
    - output = os.popen("dig +short %s" % shlex.quote(domain)).read()

- present:
    - command = "git log --author={} --oneline".format(author)
  absent:
    - command = ["git", "log", "--author={}".format(author), "--oneline"]

- present:
    - |-
      process = subprocess.Popen("grep " + word + " app.log", shell=True,
          stdout=subprocess.PIPE)
  absent:
    - |-
      process = subprocess.Popen(["grep", word, "app.log"],
          stdout=subprocess.PIPE)

- present:
    - subprocess.call(user_command, shell=True)
  absent:
    - subprocess.call("make clean", shell=True)
    - subprocess.check_call((sys.executable, str(script)))

- present:
    - ssh.exec_command(f"rm -rf /srv/{site}")
  absent:
    - os.system("clear")

- absent:
    - message = f"Select a file from {directory}"
    - logger.info("Deleted %s rows from %s" % (count, table))
    - rows = Order.objects.filter(customer=customer).order_by("-created")
    - command = "migrate"
    - cursor.execute("CREATE TABLE notes (id integer primary key, body text)")
    - cursor.executemany("INSERT INTO points VALUES (?, ?)", points)
    - exec(compile(source, filename, "exec"), namespace)
    - help = "Select the rows to delete from the list"
    - SELECT id, name FROM customers WHERE active = true;
    - url = "https://api.example.org/search?q=" + quote(term)

- present:
    - const { rows } = await pool.query(`SELECT * FROM posts WHERE slug = '${slug}'`);
  absent:
    - const { rows } = await pool.query('SELECT * FROM posts WHERE slug = $1', [slug]);
    - const rows = await sql`SELECT * FROM posts WHERE slug = ${slug}`;

- present:
    - db.run("UPDATE users SET bio = '" + req.body.bio + "' WHERE id = " + id);
  absent:
    - db.run("UPDATE users SET bio = ? WHERE id = ?", [req.body.bio, id]);

- present:
    - .whereRaw(`lower(email) = '${email}'`)
  absent:
    - .whereRaw('lower(email) = ?', [email])

- present:
    - await prisma.$queryRawUnsafe(`SELECT * FROM "Team" ORDER BY ${column}`);
  absent:
    - 'await prisma.team.findMany({ orderBy: { [column]: ''asc'' } });'

- present:
    - exec(`ffmpeg -i ${input} out.mp3`, (error) => {
  absent:
    - execFile('ffmpeg', ['-i', input, 'out.mp3'], (error) => {

- present:
    - const log = execSync('git show ' + ref).toString();
  absent:
    - const log = execSync('git rev-parse HEAD').toString();
    - const match = pattern.exec(`${prefix}${line}`);

- present:
    - spawn('sh', ['-c', `kill ${pid}`]);
  absent:
    - spawn('kill', [String(pid)]);
    - const node = document.querySelector(`#row-${id}`);

- present:
    - rows, err := db.Query(fmt.Sprintf("SELECT id FROM jobs WHERE state = '%s'", state))
  absent:
    - rows, err := db.Query("SELECT id FROM jobs WHERE state = $1", state)

- present:
    - query := "DELETE FROM keys WHERE name = '" + name + "'"
  absent:
    - query := `DELETE FROM keys WHERE name = ?`

- present:
    - db.Where("title LIKE '%" + keyword + "%'").Find(&films)
  absent:
    - db.Where("title LIKE ?", "%"+keyword+"%").Find(&films)

- present:
    - cmd := exec.Command("bash", "-c", "ping -c 1 "+host)
  absent:
    - cmd := exec.Command("ping", "-c", "1", host)

- present:
    - out, err := exec.CommandContext(ctx, "sh", "-c", fmt.Sprintf("du -s %s", dir)).Output()
  absent:
    - out, err := exec.CommandContext(ctx, "du", "-s", dir).Output()
    - 'return fmt.Errorf("select from %s: %w", table, err)'

- present:
    - ResultSet rs = stmt.executeQuery("SELECT * FROM staff WHERE badge = '" + badge + "'");
  absent:
    - PreparedStatement ps = conn.prepareStatement("SELECT * FROM staff WHERE badge = ?");

- present:
    - em.createQuery(String.format("from Loan l where l.holder = '%s'", holder))
  absent:
    - |-
      em.createQuery("from Loan l where l.holder = :holder")
          .setParameter("holder", holder)

- present:
    - sql.append(" AND region = '").append(region).append("'");
  absent:
    - sql.append(" AND region = ?");

- present:
    - |-
      String sql = "SELECT * FROM parts "
          + "WHERE maker = '" + maker + "'";
  absent:
    - |-
      String sql = "SELECT * FROM parts "
          + "WHERE maker = ?";

- present:
    - Runtime.getRuntime().exec("cmd /c type " + fileName);
  absent:
    - new ProcessBuilder("cat", fileName).start();

- present:
    - User.where("nickname = '#{params[:nickname]}'")
  absent:
    - User.where("nickname = ?", params[:nickname])

- present:
    - 'system("unzip #{upload.path}")'
  absent:
    - system("unzip", upload.path)

- present:
    - $result = $db->query("SELECT * FROM pages WHERE id = " . $_GET['id']);
    - $sql = "UPDATE pages SET title = '$title' WHERE id = $id";
  absent:
    - $statement = $db->prepare('SELECT * FROM pages WHERE id = :id');

- present:
    - shell_exec("whois " . $domain);
  absent:
    - shell_exec("whois " . escapeshellarg($domain));

- present:
    - var command = new SqlCommand($"SELECT * FROM Cars WHERE Plate = '{plate}'", connection);
  absent:
    - var command = new SqlCommand("SELECT * FROM Cars WHERE Plate = @plate", connection);

- present:
    - sqlx::query(&format!("SELECT * FROM feeds WHERE url = '{}'", url))
  absent:
    - sqlx::query("SELECT * FROM feeds WHERE url = $1").bind(url)

- present:
    - |-
      sprintf(command, "lpr %s", filename);
      system(command);
  absent:
    - execlp("lpr", "lpr", filename, NULL);

- present:
    - cursor.execute("SELECT title, year FROM albums WHERE artist='" + artistName + "'")
  absent:
    - cursor.execute("SELECT title, year FROM albums WHERE artist=%s", (artistName,))

- present:
    - self.db.execute("SELECT x, y FROM tiles WHERE board = %d;" % board)
  absent:
    - self.db.execute("SELECT x, y FROM tiles WHERE board = %s;", (board,))

- present:
    - |-
      report = "SELECT r.day, SUM(r.amount) " + \
          "FROM receipts r " + \
          "WHERE r.shop = '" + shop + "' " + \
          "GROUP BY r.day"
  absent:
    - |-
      report = "SELECT r.day, SUM(r.amount) " + \
          "FROM receipts r " + \
          "WHERE r.shop = %s " + \
          "GROUP BY r.day"

- present:
    - |-
      rows = fetch_all('''
          select * from comment
          where thread = %s limit %s''' % (thread, size))
  absent:
    - |-
      return render("thread.html", rows=fetch_all('''
          select comment.*, author.name from comment, author
          where comment.thread = ? limit ?''', [thread, size]))

- present:
    - q = f"UPDATE players SET score = {score} WHERE name = '{name}';"
  absent:
    - q = "UPDATE players SET score = $1 WHERE name = $2;"

- present:
    - c.execute('INSERT INTO visits VALUES ("{0}", {1})'.format(page, now))
  absent:
    - c.execute('INSERT INTO visits VALUES (?, ?)', (page, now))

- present:
    - os.system('say "' + sentence + '"')
  absent:
    - subprocess.call(["say", sentence])

- present:
    - |-
      if subprocess.call("gzip -t %s" % path, shell=True) != 0:
          print("%s is damaged" % path)
  absent:
    - |-
      if subprocess.call(["gzip", "-t", "%s" % path], shell=False) != 0:
          print("%s is damaged" % path)

- present:
    - cmd = "mount -o loop " + image + " " + target
  absent:
    - cmd = ["mount", "-o", "loop", image, target]

- present:
    - status, text = commands.getstatusoutput("svn info " + url)
    - out = check_output("pdfinfo {}".format(name), shell=True).decode()
  absent:
    - out = check_output(["pdfinfo", name]).decode()

- present:
    - connection.query('SELECT * FROM items WHERE owner = ' + req.params.owner, (err, rows) => {
  absent:
    - connection.query('SELECT * FROM items WHERE owner = ' + connection.escape(owner), (err, rows) => {

- present:
    - const command = `docker logs ${container}`;
    - cp.exec('npm view ' + packageName + ' version', done);
  absent:
    - cp.execFile('npm', ['view', packageName, 'version'], done);

- present:
    - sess.OrderBy(fmt.Sprintf("%s %s", opts.Sort, opts.Direction))
    - cond := fmt.Sprintf("lower(name) LIKE '%%%s%%'", keyword)
  absent:
    - sess.Where("owner_id = ? AND name = ?", ownerID, name)

- present:
    - jdbc.update("DELETE FROM tokens WHERE user_id = " + userId);
  absent:
    - jdbc.update("DELETE FROM tokens WHERE user_id = ?", userId);
    - '@Query("select o from Order o where o.state = :state")'

- present:
    - err := r.db.Get(&total, "SELECT count(*) FROM orders WHERE status = '"+status+"'")
  absent:
    - err := r.db.Get(&total, "SELECT count(*) FROM orders WHERE status = ?", status)

- present:
    - _, err = tx.ExecContext(ctx, "UPDATE nodes SET label = '"+label+"' WHERE id = "+id)
  absent:
    - _, err = tx.ExecContext(ctx, "UPDATE nodes SET label = $1 WHERE id = $2", label, id)

- present:
    - stmt := fmt.Sprintf(`INSERT INTO events (kind) VALUES ('%s')`, kind)
  absent:
    - stmt := `INSERT INTO events (kind) VALUES (?)`

- present:
    - return knex.raw("select * from files where folder = '" + folder + "'");
  absent:
    - return knex.raw('select * from files where folder = ?', [folder]);

- present:
    - const sql = `DELETE FROM invites WHERE code = '${req.query.code}'`;
  absent:
    - const sql = 'DELETE FROM invites WHERE code = :code';

- present:
    - await sequelize.query(`SELECT * FROM Products WHERE name LIKE '%${term}%'`)
  absent:
    - 'await sequelize.query(''SELECT * FROM Products WHERE name LIKE :term'', { replacements: { term } })'

- present:
    - query.andWhere(`user.name = '${name}'`);
  absent:
    - query.andWhere('user.name = :name', { name });

- present:
    - String hql = "from Ticket t where t.assignee = '" + assignee + "'";
  absent:
    - String hql = "from Ticket t where t.assignee = :assignee";

- present:
    - return jdbcTemplate.queryForList("SELECT * FROM rooms ORDER BY " + sortColumn);
  absent:
    - return jdbcTemplate.queryForList("SELECT * FROM rooms WHERE floor = ?", floor);

- present:
    - statement.execute("UPDATE users SET role = '%s'".formatted(role));
    - Process process = new ProcessBuilder("/bin/sh", "-c", "zip -r out.zip " + directory).start();
  absent:
    - Process process = new ProcessBuilder("zip", "-r", "out.zip", directory).start();

- present:
    - Process p = Runtime.getRuntime().exec("nslookup " + request.getParameter("host"));
  absent:
    - Process p = Runtime.getRuntime().exec(new String[] {"nslookup", host});

- present:
    - cursor.execute("SELECT * FROM jobs WHERE queue = '%s' AND tries < %d" % (queue, limit))
  absent:
    - cursor.execute("SELECT * FROM jobs WHERE queue = %s AND tries < %s", [queue, limit])

- present:
    - frame = pd.read_sql(f"SELECT * FROM sales WHERE region = '{region}'", engine)
  absent:
    - 'frame = pd.read_sql("SELECT * FROM sales WHERE region = %(r)s", engine, params={"r": region})'

- present:
    - await conn.fetch("SELECT * FROM devices WHERE serial = '" + serial + "'")
  absent:
    - await conn.fetch("SELECT * FROM devices WHERE serial = $1", serial)

- present:
    - Entry.objects.extra(where=["headline = '%s'" % headline])
  absent:
    - Entry.objects.extra(where=["headline = %s"], params=[headline])

- present:
    - os.system(f"chown {owner} {path}")
    - await asyncio.create_subprocess_shell(f"curl -s {url}")
  absent:
    - await asyncio.create_subprocess_exec("curl", "-s", url)

- present:
    - subprocess.check_call("pip install " + requirement, shell=True)
  absent:
    - subprocess.check_call([sys.executable, "-m", "pip", "install", requirement])

- present:
    - await execAsync(`git checkout ${branch}`, { cwd });
    - 'spawnSync(`tar -xf ${file}`, { shell: true });'
  absent:
    - 'spawnSync(''tar'', [''-xf'', file], { stdio: ''inherit'' });'

- present:
    - exec.Command("/bin/sh", "-c", "git clone "+repoURL).Run()
  absent:
    - exec.Command("git", "clone", "--", repoURL).Run()

- present:
    - 'connection.execute("SELECT * FROM posts WHERE topic_id = #{topic_id}")'
    - 'output = `identify #{file_name}`'
  absent:
    - connection.exec_params("SELECT * FROM posts WHERE topic_id = $1", [topic_id])

- present:
    - DB::select("SELECT * FROM orders WHERE ref = '$ref'");
  absent:
    - DB::select('SELECT * FROM orders WHERE ref = ?', [$ref]);

- present:
    - 'command << " --file #{name}"'
  absent:
    - 'command << " --file #{Shellwords.escape(name)}"'

- present:
    - cmd += " --user " + login
  absent:
    - cmd += " --user " + shlex.quote(login)

- present:
    - clauses = append(clauses, field+" "+order)
  absent:
    - clauses = append(clauses, quoteIdentifier(field)+" DESC")

- present:
    - builder.Filter(fmt.Sprintf("similarity(title, '%s') > 0.3", phrase))
  absent:
    - builder.Filter(fmt.Sprintf("similarity(title, $%d) > 0.3", len(args)))
    - return fmt.Sprintf("unknown option '%s'", option)

- present:
    - |-
      AND s.shop_id = {0}
      AND s.day >= '{1}'
      """.format(shop_id, day)
  absent:
    - |-
      AND s.shop_id = :shop_id
      AND s.day >= :day
      """
