# Model-written and model-labelled. Training snippets for "Does the code contain a hard-coded password, token or key?"

- present:
    - DB_PASSWORD = "[SECRET:password:1]"
    - DB_PASSWORD = "k8!Vt2#pLq"
  absent:
    - DB_PASSWORD = os.environ["DB_PASSWORD"]
    - PASSWORD_FIELD = "password"

- present:
    - client = Client(api_key="[SECRET:api-key:1]")
  absent:
    - client = Client(api_key=settings.API_KEY)
    - client = Client(api_key="<your-api-key>")

- present:
    - ftp.login("deploy", "Winter2021!")
  absent:
    - ftp.login(user, getpass())
    - connect("clicked", "on_button_clicked")

- present:
    - DATABASE_URL = "postgres://app:[SECRET:password:1]@db.internal/app"
  absent:
    - DATABASE_URL = f"postgres://{user}:{password}@{host}/app"

- present:
    - 'headers = {"Authorization": "Bearer [SECRET:token:2]"}'
  absent:
    - 'headers = {"Authorization": f"Bearer {token}"}'

- present:
    - SECRET_KEY = os.getenv("SECRET_KEY", "[SECRET:secret:1]")
  absent:
    - SECRET_KEY = os.getenv("SECRET_KEY", "")

- present:
    - auth = HTTPBasicAuth("reporting", "r3p0rt-2020")
    - 'if password == "letmein99":'
  absent:
    - token_url = "https://login.example.org/oauth/token"
    - '"password": "Password",'
    - password = forms.CharField(label="Password", widget=forms.PasswordInput)
    - '"password_mismatch": "The two passwords differ.",'
    - token_type = "bearer"
    - TOKEN_BEGIN = "block_begin"
    - password_reset_template = "accounts/reset.html"
    - revision = "9fB3c1D7e5A2b8C4d6E0"

- present:
    - const stripe = new Stripe('[SECRET:stripe-key:1]');
  absent:
    - const stripe = new Stripe(process.env.STRIPE_KEY);

- present:
    - const token = jwt.sign(payload, 'x9f-signing-secret');
    - const secret = process.env.JWT_SECRET || '[SECRET:secret:1]';
  absent:
    - const token = localStorage.getItem('access_token');
    - 'credentials: ''include'','
    - const TOKEN_KEY = 'auth.token';
    - '"integrity": "sha512-Qm9vdHN0cmFwNUNzc0J1bmRsZQ9x",'

- present:
    - 'accessKeyId: ''[SECRET:aws-key:1]'','
    - 'password: ''[SECRET:password:3]'','
  absent:
    - 'password: ''required|min:8'','
    - 'apiKey: ''YOUR_API_KEY'','

- present:
    - const githubToken = "[SECRET:github-token:1]"
    - var signingKey = []byte("c2VjcmV0LXNpZ25pbmc5")
    - dsn := "root:Pa55w0rd@tcp(10.0.0.4:3306)/shop"
  absent:
    - const tokenHeader = "X-Auth-Token"
    - Password string `json:"password"`
    - password := os.Getenv("REDIS_PASSWORD")

- present:
    - private static final String API_SECRET = "[SECRET:secret:1]";
    - DriverManager.getConnection(url, "sa", "Adm1n#2019");
    - dataSource.setPassword("tiger-4471");
  absent:
    - private static final String PASSWORD_PARAM = "j_password";
    - '@Value("${mail.password}")'
    - dataSource.setPassword(config.getPassword());

- present:
    - spring.datasource.password=[SECRET:password:1]
    - 'POSTGRES_PASSWORD: [SECRET:password:2]'
    - |-
      -----BEGIN RSA PRIVATE KEY-----
      [SECRET:private-key:1]
    - SLACK_URL = "https://[SECRET:slack-webhook:1]"
  absent:
    - 'token: ${{ secrets.GITHUB_TOKEN }}'
    - 'secretName: "tls-certificate"'
    - API_TOKEN="changeme"
    - 'if line.startswith("-----BEGIN PRIVATE KEY-----"):'

- present:
    - $password = '[SECRET:password:1]';
    - CREATE USER report IDENTIFIED BY 'Rep0rt!77';
  absent:
    - ALPHABET = "ABCDEFGHJKabcdefghjk23456789"

- present:
    - smtp.login(username="alerts", password="[SECRET:password:1]")
    - conn = psycopg.connect(host=HOST, user="etl", password="[SECRET:password:2]")
    - redis = Redis(host="cache", password="9uTr-41xz-Qm")
  absent:
    - conn = psycopg.connect(host=HOST, user="etl", password=secrets.get("etl"))

- present:
    - AWS_SECRET_ACCESS_KEY = "[SECRET:aws-key:2]"
    - TOKEN = "[SECRET:token:1]"
    - export NPM_TOKEN=[SECRET:npm-token:1]
    - '"client_secret": "[SECRET:secret:1]",'
  absent:
    - '"client_secret": "${CLIENT_SECRET}",'
    - TOKEN_PATTERN = "[a-z0-9]{32}"

- present:
    - req.Header.Set("X-Api-Key", "[SECRET:api-key:1]")
    - req.SetBasicAuth("admin", "s3cure-Adm1n")
  absent:
    - req.Header.Set("X-Api-Key", cfg.APIKey)

- present:
    - new SecretKeySpec("0f1e2d3c4b5a6978".getBytes(), "AES");
    - const client = mqtt.connect('mqtt://sensor:[SECRET:password:1]@broker.local');
  absent:
    - const secretLabel = 'settings.secret.label';
